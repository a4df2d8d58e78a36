import path from 'node:path';
import { geminiApi } from './agents/gemini-api.js';
import { GEMINI_MODEL, QUIET_SETTINGS } from './agents/gemini.js';
import { type ModelServer, serveModel } from './agents/model-server.js';
import type { Answer } from './agents/model.js';
import { pinnedFolder, writeConfig } from './agents/program.js';
import { temporaryFolder } from './workspace.js';

export interface ScriptedGemini extends ModelServer {
  /** The real Gemini CLI. Add `--acp`, or `-p PROMPT`. */
  command: [string, ...string[]];
  /** Besides PATH, all that it needs: a home folder of its own, a dummy key and the model's address. */
  env: Record<string, string> & { HOME: string };
}

/**
 * Serves a model for the real Gemini CLI on loopback. Each answer costs 100 input and 10 output tokens.
 * Several agents may share it, so `answer` should go by what a request says, not by its order.
 */
export async function startScriptedGemini(answer: Answer): Promise<ScriptedGemini> {
  const model = await serveModel(geminiApi, answer, { input: 100, cached: 0, output: 10 });
  const home = temporaryFolder();
  const settings = { ...QUIET_SETTINGS, security: { auth: { selectedType: 'gemini-api-key' } } };
  writeConfig(home, '.gemini/settings.json', JSON.stringify(settings));
  return {
    ...model,
    command: [path.join(pinnedFolder(), 'gemini'), '-m', GEMINI_MODEL],
    env: {
      HOME: home,
      GEMINI_API_KEY: 'dummy-key',
      GOOGLE_GEMINI_BASE_URL: model.url,
      GEMINI_CLI_TRUST_WORKSPACE: 'true',
    },
  };
}
