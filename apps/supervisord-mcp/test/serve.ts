import { openServer } from '@quarterdeck/contract-suite';
import { startSupervisord } from '@quarterdeck/testing';
import { afterAll, expect } from 'vitest';
import { server } from '../src/server.js';

/** The server in process, on a real daemon that ends with the suite. */
export async function serve(options, settings = {}) {
  const daemon = await startSupervisord(options);
  const { call, attention, runtime, close } = openServer(server, { ...daemon.env, ...settings });
  afterAll(async () => {
    await close();
    await daemon.stop();
  });
  const status = async (name) => (await call('get_process_status', { name })).data.process;
  const until = (name, state) => expect.poll(async () => (await status(name)).state).toBe(state);
  return { daemon, call, attention, runtime, status, until };
}

/** On a busy machine even this can outlast the default startsecs, and would then be restarted. */
export const CRASH = `command=sh -c "echo no database >&2 && exit 4"\nstartretries=0\nstartsecs=20`;
export const STUBBORN = `[program:deaf]\ncommand=sh -c "trap '' TERM && exec sleep 600"\nstopwaitsecs=2`;
export const POOL = `[group:site]\nprograms=api,job,mail
[program:api]\ncommand=sleep 600
[program:job]\ncommand=sleep 600\nnumprocs=2\nprocess_name=job%(process_num)d
[program:mail]\n${CRASH}`;
