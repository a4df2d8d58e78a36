import { TIME_ZONE_SETTING } from '@quarterdeck/base';
import { databaseSettings } from '@quarterdeck/database';

export const URL_SETTING = 'TODO_DATABASE_URL';

export const SETTINGS = [TIME_ZONE_SETTING, ...databaseSettings(URL_SETTING)];
