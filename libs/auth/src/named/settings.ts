import { databaseSettings } from '@quarterdeck/database';

export const TOKEN_DATABASE_URL = 'AUTH_DATABASE_URL';

export const TOKEN_DATABASE_SETTINGS = databaseSettings(TOKEN_DATABASE_URL);
