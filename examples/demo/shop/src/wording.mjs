export const SIGN_OFF = 'Bye';
