import type { Settings } from '@quarterdeck/base';
import { DATABASE_URL_SETTING } from '@quarterdeck/coordinator/settings';
import { mayHoldData } from '@quarterdeck/database';
import { usesLocalCoordinator } from '../settings.js';

/** Programs that poll ask this first, so that no coordinator is started for someone who has never had a session. */
export const isUnused = (settings: Settings): boolean =>
  usesLocalCoordinator(settings) &&
  !mayHoldData({ settings, name: 'orchestrator', urlSetting: DATABASE_URL_SETTING });
