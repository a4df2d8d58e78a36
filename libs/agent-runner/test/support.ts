import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { createContext, type ServiceContext, Settings } from '@quarterdeck/base';
import { CLIENT_SETTINGS } from '@quarterdeck/coordinator-client';
import { withCommonSettings } from '@quarterdeck/mcp-core';
import { cleanEnvironment, temporaryFolder } from '@quarterdeck/testing';
import { onTestFinished } from 'vitest';
import { RUNNER_SETTINGS, type RunnerOptions, type RunningRunner, startRunner } from '../src/index.js';

export const FACADE_URL = 'http://127.0.0.1:9/mcp';

export function settingsOf(env: Record<string, string> = {}): Settings {
  return new Settings({
    program: 'test',
    specs: withCommonSettings(Object.values(RUNNER_SETTINGS)),
    env: cleanEnvironment(env),
  });
}

export function contextOf(env: Record<string, string> = {}): ServiceContext & { log: string[] } {
  const log: string[] = [];
  return { ...createContext(settingsOf(env), { write: (line) => log.push(line) }), log };
}

/** A runner whose facade nobody calls. It is closed after the test. */
export async function runnerOn(
  url: string,
  options: Partial<RunnerOptions> = {},
  env: Record<string, string> = {},
): Promise<RunningRunner & { log: string[] }> {
  const context = contextOf({ RUNNER_PROJECT_DIR: temporaryFolder(), ...env });
  const runner = await startRunner(context, {
    urls: settingsOf({ AGENT_ORCHESTRATOR_API_URL: url }).require(CLIENT_SETTINGS.urls),
    startFacade: () => Promise.resolve({ url: FACADE_URL, close: () => Promise.resolve() }),
    ...options,
  });
  onTestFinished(() => runner.close());
  return { ...runner, log: context.log };
}

export function folderWith(files: Record<string, string | Buffer>, mode = 0o644): string {
  const folder = temporaryFolder();
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), content, { mode });
  }
  return folder;
}

export function git(cwd: string, ...args: string[]): string {
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' };
  return execFileSync('git', [...identity, ...args], { cwd, env, encoding: 'utf8', stdio: 'pipe' }).trim();
}

export function repositoryWith(files: Record<string, string>): string {
  const folder = folderWith(files);
  git(folder, 'init', '-b', 'main');
  git(folder, 'add', '.');
  git(folder, 'commit', '-m', 'First commit');
  return folder;
}
