import fs from 'node:fs';
import { openServer } from '@quarterdeck/contract-suite';
import { startSupervisord, temporaryFolder } from '@quarterdeck/testing';
import { test, vi } from 'vitest';
import { server } from '../src/server.js';

export const program = (name, seconds = 600, more = '') =>
  `[program:${name}]\ncommand=sleep ${seconds}\nstartsecs=0\n${more}\n`;

/** A daemon for one test, whose include folder the server may write to. */
async function serveConfig(onTestFinished, options = {}, settings = {}) {
  const daemon = await startSupervisord(options);
  const folder = `${daemon.folder}/conf.d`;
  fs.mkdirSync(folder, { recursive: true });
  const home = `${temporaryFolder()}/home`;
  const env = { ...daemon.env, QUARTERDECK_HOME: home, SUPERVISORD_PROGRAMS_DIR: folder, ...settings };
  const servers = [];
  /** Another server on the same daemon and home folder. */
  const reopen = (more = {}) => servers[servers.push(openServer(server, { ...env, ...more })) - 1];
  const { call, runtime } = reopen();
  onTestFinished(async () => {
    await Promise.all(servers.map(({ close }) => close()));
    await daemon.stop();
  });
  return {
    daemon,
    folder,
    home,
    call,
    runtime,
    reopen,
    read: (name) => fs.readFileSync(`${folder}/${name}`, 'utf8'),
    write: (name, text) => fs.writeFileSync(`${folder}/${name}`, text),
    files: () => fs.readdirSync(folder),
    pids: async () =>
      Object.fromEntries((await call('list_processes')).data.processes.map(({ name, pid }) => [name, pid])),
  };
}

/** A program that never comes up. */
export const broken = (name) => `[program:${name}]\ncommand=/missing/program\nstartretries=0\n`;

/** A server that may roll back, and has seen these files of conf.d run. */
async function serveSeen(onTestFinished, files, settings = {}, options = {}) {
  const inFolder = Object.entries(files).map(([name, text]) => [`conf.d/${name}`, text]);
  const served = await serveConfig(
    onTestFinished,
    { ...options, files: Object.fromEntries(inFolder) },
    { SUPERVISORD_EDIT_CONFIG: 'true', ...settings },
  );
  // It leaves no trace in our home folder, as supervisorctl would not.
  const outsider = served.reopen({ SUPERVISORD_API_ONLY: 'true', QUARTERDECK_HOME: temporaryFolder() });
  const states = async () => (await outsider.call('list_processes')).data.processes.map(({ state }) => state);
  await vi.waitUntil(async () => (await states()).every((state) => /RUNNING|FATAL/.test(state)), 20_000);
  return { ...served, before: await served.pids(), applyElsewhere: () => outsider.call('apply_config') };
}

/** These tests mostly wait for their own daemon, so they can run side by side if they take `expect` from the context. */
export const it = test.extend({
  serveConfig: ({ onTestFinished }, use) => use((...args) => serveConfig(onTestFinished, ...args)),
  serveSeen: ({ onTestFinished }, use) => use((...args) => serveSeen(onTestFinished, ...args)),
});
