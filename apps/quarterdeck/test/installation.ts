import fs from 'node:fs';
import path from 'node:path';
import { packageInfo } from '@quarterdeck/base';
import { cleanEnvironment, temporaryFolder } from '@quarterdeck/testing';
import { expect, onTestFinished } from 'vitest';
import { APPS } from '../src/servers.js';
import { startCommand } from './command.js';

const BINS = [...APPS, 'coder-simulator', 'quarterdeck'];

/** A package folder whose bins are stand-ins that follow `script`, and the command run on it in process. */
export function installation(script = {}, extraEnv = {}, bins = BINS) {
  const root = temporaryFolder();
  const bin = (name) => path.join(root, 'dist', `${name}.mjs`);
  fs.cpSync(path.join(packageInfo().root, 'examples'), path.join(root, 'examples'), { recursive: true });
  for (const name of bins) fs.cpSync(path.join(import.meta.dirname, 'stand-in-bin.mjs'), bin(name));
  fs.writeFileSync(path.join(root, 'script.json'), JSON.stringify(script));
  fs.writeFileSync(path.join(root, 'starts'), '');
  const env = cleanEnvironment({ TMPDIR: temporaryFolder(), ...extraEnv });

  const linesOf = (file) =>
    fs
      .readFileSync(path.join(root, file), 'utf8')
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));

  function start(...args) {
    const command = startCommand(root, env, args);
    const { output } = command;
    onTestFinished(command.stop);
    const report = async () => {
      await expect.poll(() => output.stdout, { timeout: 50_000 }).not.toBe('');
      return output.stdout;
    };
    return { ...command, report };
  }

  return {
    root,
    env,
    bin,
    start,
    run: (...args) => start(...args).result(),
    /** What the assistant was told of the servers, by default in the last message. */
    told: (index = -1) => linesOf('told').at(index).servers,
    /** Changes what the stand-ins do from their next start. */
    rescript: (next) => fs.writeFileSync(path.join(root, 'script.json'), JSON.stringify(next)),
    /** Every start of a stand-in so far, or of the one named. */
    starts: (name?) => linesOf('starts').filter((start) => !name || start.name === name),
  };
}

/** The same with only the bins that `script` names, since each costs processes. */
export const installationOf = (script, extraEnv = {}) => installation(script, extraEnv, Object.keys(script));
