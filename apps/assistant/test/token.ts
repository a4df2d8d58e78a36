export const TOKEN = 'token-of-the-tests';
