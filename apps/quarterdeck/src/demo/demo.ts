import fs from 'node:fs';
import path from 'node:path';
import { type Environment, formatDotenvEntry } from '@quarterdeck/base';
import { findBin } from '@quarterdeck/mcp-core';
import type { Context } from '../context.js';
import { type AppName, ASSISTANT } from '../servers.js';
import type { DemoBackend } from '../up/demo-backend.js';
import { copyExamples, startDaemonIn } from '../up/example-daemon.js';
import type { Launcher } from '../up/launcher.js';
import { isolatedEnvironment, keptSettings } from './environment.js';
import { fillFolder, sweepAtExit } from './folder.js';
import { startScriptedModel } from './model/server.js';
import { seedSession, seedTodos } from './seeds.js';
import { startSimulatedCoder } from './simulated-coder.js';

/** Someone may leave the demo open all day before they answer its agent. */
const DAY_SECONDS = '86400';

export interface Demo {
  /** For the report. */
  places: { folder: string; repository: string; settings_file: string };
  /** Takes the place of the user's environment. */
  env: Environment;
  /** Starts what a server works on. */
  backendFor(name: AppName, launcher: Launcher): Promise<DemoBackend | undefined>;
  /** What the report says of each server. Resolves once the sample data is in. */
  notes: Promise<Partial<Record<AppName, string>>>;
  close(): Promise<void>;
}

/** Makes the throwaway folder, and starts the scripted model and the sample data. */
export async function openDemo(dotenv: string | undefined, { root, terminal }: Context): Promise<Demo> {
  const { serving, restricting } = keptSettings(terminal.env, dotenv);
  const [orchestrator, quarterdeck] = [findBin(root, 'orchestrator-mcp'), findBin(root, 'quarterdeck')];
  const folder = copyExamples(root, terminal.env);
  const [home, repository] = [path.join(folder, 'home'), path.join(folder, 'shop')];
  const settings_file = path.join(home, '.env');
  const env = { ...isolatedEnvironment(terminal.env, folder), ...serving };
  const sweep = sweepAtExit(folder, orchestrator, env);
  /** In a file, so that a command in another terminal can join the demo with `--dotenv`. */
  const save = (settings: Environment): void => {
    const lines = Object.entries(settings).map(
      ([name, value]) => `${formatDotenvEntry(name, value ?? '')}\n`,
    );
    fs.appendFileSync(settings_file, lines.join(''), { mode: 0o600 });
  };

  let model: Awaited<ReturnType<typeof startScriptedModel>> | undefined;
  try {
    await fillFolder(folder, env);
    model = await startScriptedModel();
    const agent = {
      command: [process.execPath, quarterdeck, 'demo-agent'],
      description:
        "The demo's scripted agent. It has no model, and knows a few tasks in the sample repository.",
    };
    fs.writeFileSync(path.join(home, 'profiles.json'), JSON.stringify({ 'scripted-agent': agent }));
    save({
      ...model.env,
      QUARTERDECK_HOME: home,
      ASSISTANT_PROJECT_DIR: repository,
      ORCHESTRATOR_REQUEST_SECONDS: DAY_SECONDS,
      ORCHESTRATOR_MAX_RUN_SECONDS: DAY_SECONDS,
    });
  } catch (error) {
    await Promise.all([model?.close(), sweep()]);
    throw error;
  }

  const todos = seedTodos({ root, env, repository });
  const notes = Promise.all([todos, seedSession({ root, env, repository })]).then(([todo, session]) => ({
    'supervisord-mcp': `A real supervisord runs the sample repository's mailer, which crashes on a bug there.`,
    'orchestrator-mcp':
      session ?? 'The agent is scripted: it has no model, but its edits, commits and checks are real.',
    'todo-mcp': todo ?? 'The todos are samples.',
    [ASSISTANT]: 'The model is scripted: it knows a few plain requests. Say "help" to list them.',
  }));
  return {
    places: { folder, repository, settings_file },
    env: { ...env, ...restricting },
    notes,
    async backendFor(name, launcher) {
      let backend: DemoBackend | undefined;
      if (name === 'todo-mcp') await todos;
      if (name === 'coder-fleet-mcp') backend = await startSimulatedCoder(launcher);
      // Python finds a supervisord that pip installed for this user through their own HOME.
      if (name === 'supervisord-mcp') backend = await startDaemonIn(folder, launcher, terminal.env.HOME);
      if (backend) save(backend.env);
      return backend;
    },
    async close() {
      // A coordinator that is just starting would miss its stop.
      await notes;
      await Promise.all([model.close(), sweep()]);
    },
  };
}
