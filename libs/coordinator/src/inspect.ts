import path from 'node:path';
import { checkDatabase } from '@quarterdeck/database';
import type { Settings } from '@quarterdeck/mcp-core';
import { BlueprintLibrary } from './blueprints/index.js';
import { migrations } from './store/migrations.js';

// What a doctor can look at while no coordinator runs.

export function blueprintLibraryOf(settings: Settings): BlueprintLibrary {
  return new BlueprintLibrary(
    settings.path('AGENT_ORCHESTRATOR_AGENTS_DIR') ?? path.join(settings.home, 'agents'),
  );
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
