import { startSupervisord, type TestSupervisord } from '@quarterdeck/testing';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { openView, startServer } from './host.js';

const PROGRAMS = `[program:web]
command=sleep 600
startsecs=0
[program:mailer]
command=sh -c "echo '<b>smtp</b> refused the connection' >&2; exit 3"
startretries=0
[program:batch]
command=sleep 600
autostart=false
numprocs=6
process_name=%(process_num)d
`;

export function processesView() {
  let daemon: TestSupervisord;
  beforeAll(async () => void (daemon = await startSupervisord({ programs: PROGRAMS })));
  afterAll(() => daemon.stop());

  test('shows why a process crashed, and stops, starts and restarts one after asking', async () => {
    const server = await startServer('supervisord-mcp', { env: daemon.env });
    const read = async (name) => (await server.call('list_processes', { name })).data!.processes[0];
    await expect.poll(() => read('mailer')).toMatchObject({ state: 'FATAL' });
    const { page, view, host, text, textsOf, follow, press, confirm, overflow, shoot } = await openView(
      server,
      'list_processes',
    );
    await expect.poll(textsOf('.process-row')).toHaveLength(8);
    expect((await textsOf('.process-row')())[0]).toMatch(/^mailer[^]*fatal$/);
    await shoot('processes');

    await page.setViewportSize({ width: 360, height: 760 });
    await view.getByRole('link', { name: 'All' }).focus();
    for (const key of ['j', 'Enter']) await page.keyboard.press(key);
    await expect
      .poll(() => view.getByLabel('Evidence').innerText())
      .toContain('<b>smtp</b> refused the connection');
    await expect.poll(() => view.getByRole('log').innerText()).toContain('<b>smtp</b>');
    expect(await overflow()).toBe(0);
    await shoot('process-narrow');
    await page.keyboard.press('u');

    await follow('web');
    await press('Stop');
    await shoot('process-question');
    await confirm('Cancel');
    expect(host.calls.map(({ name }) => name)).not.toContain('stop_process');
    await press('Stop');
    await confirm('Yes, stop');
    await expect.poll(() => read('web')).toMatchObject({ state: 'STOPPED' });
    await expect.poll(() => host.told.at(-1)).toContain('stop_process {"name":"web"}: ok');
    await press('Start');
    await confirm('Yes, start');
    await view.getByRole('button', { name: 'Restart' }).waitFor();
    const { pid } = await read('web');
    await press('Restart');
    await confirm('Yes, restart');
    await expect.poll(text).toContain('restarted and is RUNNING');
    expect(await read('web')).toMatchObject({
      state: 'RUNNING',
      pid: expect.toSatisfy((now) => now !== pid),
    });
  });

  test('keeps the filter and the page of its call, and offers no change on a read-only server', async () => {
    const server = await startServer('supervisord-mcp', {
      env: daemon.env,
      args: ['--read-only'],
      transport: 'http',
      client: '2.x',
    });
    const { view, host, text, textsOf, press, follow } = await openView(server, 'list_processes', {
      name: 'batch',
      offset: 1,
      limit: '2',
    });
    await expect.poll(text).toContain('Read just now');
    expect(await text()).toContain('Called with name: batch · offset: 1 · limit: 2');
    expect(await textsOf('.row-link')()).toEqual(['batch:1', 'batch:2']);
    await press('Show more (2 of 6)');
    await expect.poll(textsOf('.row-link')).toEqual([1, 2, 3, 4, 5].map((number) => `batch:${number}`));
    expect(new Set(host.calls.map((call) => call.arguments.name))).toEqual(new Set(['batch']));

    await follow('batch:1');
    await view.getByLabel('Diagnosis').waitFor();
    expect(await textsOf('button')()).toEqual(['Refresh']);
  });
}
