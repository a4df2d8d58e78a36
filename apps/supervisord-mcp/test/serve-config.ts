import fs from 'node:fs';
import { openServer } from '@quarterdeck/contract-suite';
import { startSupervisord } from '@quarterdeck/testing';
import { onTestFinished } from 'vitest';
import { server } from '../src/server.js';

export const program = (name, seconds = 600, more = '') =>
  `[program:${name}]\ncommand=sleep ${seconds}\nstartsecs=0\n${more}\n`;

/** A daemon for one test, whose include folder the server may write to. */
export async function serveConfig(options = {}, settings = {}) {
  const daemon = await startSupervisord(options);
  const folder = `${daemon.folder}/conf.d`;
  fs.mkdirSync(folder, { recursive: true });
  const { call, close } = openServer(server, {
    ...daemon.env,
    SUPERVISORD_PROGRAMS_DIR: folder,
    ...settings,
  });
  onTestFinished(async () => {
    await close();
    await daemon.stop();
  });
  return {
    daemon,
    folder,
    call,
    write: (name, text) => fs.writeFileSync(`${folder}/${name}`, text),
    files: () => fs.readdirSync(folder),
    pids: async () =>
      Object.fromEntries((await call('list_processes')).data.processes.map(({ name, pid }) => [name, pid])),
  };
}
