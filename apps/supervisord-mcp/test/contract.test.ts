import { describeContract } from '@quarterdeck/contract-suite';
import { startSupervisord } from '@quarterdeck/testing';
import { expect } from 'vitest';

const auth = { username: 'ops', password: 'correct-horse-battery' };
const programs = `[program:web]\ncommand=sh -c "echo ${auth.password} && exec sleep 600"\nautostart=false\nstartsecs=0`;

describeContract({
  bin: 'supervisord-mcp',
  stalledEnv: (address) => ({ SUPERVISORD_URL: `http://${address}` }),
  async backend() {
    const { env, stop } = await startSupervisord({ auth, programs });
    const name = 'web';
    const scenario = async (call) => {
      expect((await call('list_processes')).data.processes).toEqual([{ name, state: 'STOPPED', pid: null }]);
      expect((await call('start_process', { name })).message).toMatch(/^Process 'web' started/);
      await expect.poll(async () => (await call('get_logs', { name })).data.lines).toEqual(['[redacted]']);
      expect((await call('search_logs', { pattern: 'red.cted' })).data.matches).toMatchObject([{ name }]);
      expect((await call('restart_process', { name })).message).toMatch(/^Process 'web' restarted/);
      expect((await call('wait_for_process', { name })).data.reached).toBe(true);
      expect((await call('diagnose_process', { name })).data).toMatchObject({ name, flapping: false });
      expect((await call('get_timeline', { name })).data.events.at(-1)).toMatchObject({
        name,
        kind: 'started',
      });
      expect((await call('signal_process', { name, signal: 'CONT' })).status).toBe('ok');
      expect((await call('stop_process', { name })).message).toMatch(/^Process 'web' stopped/);
      expect((await call('get_process_status', { name })).message).toBe('Process: web is STOPPED.');
      expect((await call('get_process_status', { name: 'wbe' })).error.code).toBe('not_found');
      expect((await call('get_system_info')).data).toMatchObject({ state: 'RUNNING', total_count: 1 });
      expect((await call('reload_config')).message).toMatch(/^The files match what is running/);
      expect((await call('apply_config')).message).toMatch(/^Nothing was applied/);
      expect((await call('get_process_config', { name })).data.configs[0].command).toContain('[redacted]');
    };
    return { env, secrets: [auth.password], scenario, close: stop };
  },
});
