import fs from 'node:fs';
import path from 'node:path';
import type { Check, Settings } from '@quarterdeck/base';
import { checkDatabase } from '@quarterdeck/database';
import { BlueprintLibrary } from './blueprints/index.js';
import { migrations } from './store/migrations.js';

// What a doctor can look at while no coordinator runs.

export function blueprintLibraryOf(settings: Settings): BlueprintLibrary {
  return new BlueprintLibrary(
    settings.path('AGENT_ORCHESTRATOR_AGENTS_DIR') ?? path.join(settings.home, 'agents'),
  );
}

/** A folder that was named but is missing is probably mistyped, and the built-in blueprints would hide that. */
export function checkAgentsFolder(settings: Settings): Check[] {
  const folder = settings.path('AGENT_ORCHESTRATOR_AGENTS_DIR');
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
    urlSetting: 'ORCHESTRATOR_DATABASE_URL',
    migrations,
  });
}
