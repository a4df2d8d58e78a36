import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { openServer } from '@quarterdeck/contract-suite';
import { startSupervisord } from '@quarterdeck/testing';
import { expect, it, onTestFinished } from 'vitest';
import { program } from '../../test/serve-config.js';
import { server } from '../server.js';
import { configOption, findFiles } from './main-file.js';

it.each(['-c a', '-ca', '-nc a', '-n --configuration a', '--conf=a', '--childlogdir=x -u c -c a'])(
  'reads the file from `%s`',
  (line) => expect(configOption(line.split(' '))).toBe('a'),
);

it.each([[[]], [['-c', 'etc/supervisord.conf']]])(
  'finds the file of a daemon started with %j, past one that is not its own',
  async (args) => {
    const { folder, configFile, env, stop } = await startSupervisord();
    await stop();
    const main = `${folder}/etc/supervisord.conf`;
    fs.mkdirSync(`${folder}/etc`);
    fs.renameSync(configFile, main);
    fs.appendFileSync(main, program('web'));
    const child = spawn('supervisord', ['-n', ...args], { cwd: folder, stdio: 'ignore' });
    fs.writeFileSync(`${folder}/other.conf`, `[supervisord]\n[supervisorctl]\nserverurl=http://127.0.0.1:1`);
    const { call, runtime, close } = openServer(server, {
      ...env,
      SUPERVISORD_CONFIG: `${folder}/other.conf`,
    });
    onTestFinished(async () => {
      await close();
      child.kill();
      await once(child, 'exit');
    });
    await expect.poll(() => fs.existsSync(`${folder}/etc/s.pid`), { timeout: 30_000 }).toBe(true);
    fs.copyFileSync(`${folder}/other.conf`, configFile);
    await expect.poll(async () => (await call('list_processes')).data?.processes[0].state).toBe('RUNNING');
    const services = await runtime.services();
    expect((await findFiles(services.hosts.one(), services, new AbortController().signal)).main).toBe(main);
  },
);
