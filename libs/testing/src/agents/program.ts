import fs from 'node:fs';
import path from 'node:path';
import { packageInfo } from '@quarterdeck/base';
import type { ModelApi } from './model-server.js';
import type { AgentTools } from './script.js';

/** A real coding agent, as a test needs to know it. */
export interface AgentProgram {
  /** Speaks ACP. */
  command: [string, ...string[]];
  api: ModelApi;
  tools: AgentTools;
  /** Points it at the model with a dummy key, turns telemetry and updates off, and returns its variables. */
  configure(home: string, modelUrl: string): Record<string, string>;
}

export const DUMMY_KEY = 'dummy-key-for-the-scripted-model';

/** Where set-up links the pinned agents. One on PATH may be any version. */
export const pinnedFolder = (): string => path.join(packageInfo().root, '.tools/bin');

export function writeConfig(home: string, file: string, text: string): void {
  fs.mkdirSync(path.dirname(path.join(home, file)), { recursive: true });
  fs.writeFileSync(path.join(home, file), text);
}
