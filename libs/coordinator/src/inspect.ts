import fs from 'node:fs';
import path from 'node:path';
import type { Check, Settings } from '@quarterdeck/base';
import { checkDatabase } from '@quarterdeck/database';
import { BlueprintLibrary } from './blueprints/index.js';
import { AGENTS_DIR_SETTING, DATABASE_URL_SETTING } from './settings.js';
import { migrations } from './store/migrations.js';

// These checks serve `doctor`, and need no running coordinator.

export function blueprintLibraryOf(settings: Settings): BlueprintLibrary {
  return new BlueprintLibrary(settings.get(AGENTS_DIR_SETTING) ?? path.join(settings.home, 'agents'));
}

/** A folder that was named but is missing is probably mistyped, and the built-in blueprints would hide that. */
export function checkAgentsFolder(settings: Settings): Check[] {
  const folder = settings.get(AGENTS_DIR_SETTING);
  if (!folder || fs.existsSync(folder)) return [];
  return [
    {
      name: 'agents folder',
      status: 'warning',
      detail: `${folder} does not exist, so the built-in blueprints serve`,
      repair: 'Correct AGENT_ORCHESTRATOR_AGENTS_DIR, or create the folder.',
    },
  ];
}

/** Describes the database, or fails as a start would. It changes nothing. */
export function checkStore(settings: Settings): Promise<string> {
  return checkDatabase({
    settings,
    name: 'orchestrator',
    urlSetting: DATABASE_URL_SETTING,
    migrations,
  });
}
