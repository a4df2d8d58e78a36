import { once } from 'node:events';
import net from 'node:net';
import { sleep } from '@quarterdeck/base';
import { connect } from '@quarterdeck/contract-suite';
import { startSupervisord } from '@quarterdeck/testing';
import { afterAll, it } from 'vitest';

const daemon = await startSupervisord({
  programs: '[program:web]\ncommand=sh -c "echo token=abc123 && exec sleep 600"\nstartsecs=0',
});
afterAll(daemon.stop);

/** Passes requests on to the daemon, and counts them. */
async function countingProxy(onTestFinished) {
  const seen = { requests: 0 };
  const proxy = net.createServer((socket) => {
    const upstream = net.connect(daemon.url.slice('unix://'.length));
    socket
      .on('data', () => seen.requests++)
      .pipe(upstream)
      .pipe(socket);
    for (const end of [socket, upstream]) end.on('error', () => undefined);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  return { seen, url: `http://127.0.0.1:${proxy.address().port}` };
}

it.concurrent.for([
  ['stdio', '1.x'],
  ['http', '1.x'],
  ['stdio', '2.x'],
  ['http', '2.x'],
])(
  'serves resources over %s to the %s client, and polls only for a subscriber',
  async ([transport, generation], { expect, onTestFinished }) => {
    const { seen, url } = await countingProxy(onTestFinished);
    const { client, call, close } = await connect('supervisord-mcp', {
      transport,
      client: generation,
      env: { SUPERVISORD_URL: url },
    });
    onTestFinished(close);
    const [uri, log] = ['supervisord://processes/web', 'supervisord://logs/web'];
    const listed = (await client.listResources()).resources.map((resource) => resource.uri);
    expect(listed).toEqual([
      'supervisord://processes',
      uri,
      log,
      'quarterdeck://attention',
      'ui://supervisord-mcp/processes.html',
    ]);
    await expect
      .poll(async () => (await client.readResource({ uri: log })).contents[0].text)
      .toContain('token=[redacted]');

    const updated = [];
    client.fallbackNotificationHandler = async ({ method, params }) =>
      method.endsWith('resources/updated') && updated.push(params.uri);
    const listening = await (generation === '1.x'
      ? client.subscribeResource({ uri })
      : client.listen({ resourceSubscriptions: [uri] }));
    await expect
      .poll(async () => (updated.length > 0 || (await call('restart_process', { name: 'web' })), updated[0]))
      .toBe(uri);

    await (generation === '1.x' ? client.unsubscribeResource({ uri }) : listening.close());
    const requestsInAWhile = async () => {
      const before = seen.requests;
      await sleep(1500);
      return seen.requests - before;
    };
    await expect.poll(requestsInAWhile).toBe(0);
  },
);
