import path from 'node:path';
import { cleanEnvironment, temporaryFolder } from '../workspace.js';
import { claude } from './claude.js';
import { codex } from './codex.js';
import { gemini } from './gemini.js';
import { type ModelServer, serveModel } from './model-server.js';
import type { Tokens } from './model.js';
import { opencode } from './opencode.js';
import { pinnedFolder } from './program.js';
import { scriptFollower, type Step } from './script.js';

const PROGRAMS = { claude, codex, gemini, opencode };

/** What each answer of a real agent's model costs. */
export const TOKENS_PER_ANSWER: Tokens = { input: 1000, cached: 900, output: 10 };

interface RealAgent extends ModelServer {
  /** The pinned program by its path, speaking ACP. */
  command: [string, ...string[]];
  /** All that it, or a bin that starts it, needs. The pinned agents come first on its PATH. */
  env: Record<string, string>;
  home: string;
  /** Returns the prompt that makes the model take these steps. */
  script: (...steps: Step[]) => string;
}

/**
 * A real coding agent with an empty home folder, a dummy key and a scripted model on loopback.
 * All but Gemini CLI are installed only for the `agents` suite.
 *
 * @example
 * const agent = await realAgent('codex');
 * const prompt = agent.script({ run: 'ls' }, ({ results }) => ({ say: `I saw ${results[0]}` }));
 */
export async function realAgent(name: keyof typeof PROGRAMS): Promise<RealAgent> {
  const program = PROGRAMS[name];
  const [file, ...args] = program.command;
  const { script, answer } = scriptFollower(program.tools);
  const model = await serveModel(program.api, answer, TOKENS_PER_ANSWER);
  const home = temporaryFolder();
  const env = cleanEnvironment({
    PATH: [pinnedFolder(), process.env.PATH].join(path.delimiter),
    HOME: home,
    // Codex may write anywhere under this, so it must not hold the test's other folders.
    TMPDIR: temporaryFolder(),
    // Whatever else it would fetch, such as plugins, ends at the model's server, which is no proxy.
    HTTPS_PROXY: model.url,
    NO_PROXY: '127.0.0.1,localhost',
    ...program.configure(home, model.url),
  });
  return { ...model, command: [path.join(pinnedFolder(), file), ...args], env, home, script };
}
