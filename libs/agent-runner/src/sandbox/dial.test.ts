import dns from 'node:dns';
import { expect, onTestFinished, test, vi } from 'vitest';
import { loopbackServer } from '../../test/sandboxed.js';
import { openTunnel, proxyFor } from './dial.js';

const NEVER = new AbortController().signal;

test("an allowed name does not lead to the runner's own machine, but its address does", async () => {
  const port = Number(new URL((await loopbackServer()).url).port);
  const toLoopback = (_host, _options, done) => done(null, [{ address: '127.0.0.1', family: 4 }]);
  const lookup = vi.spyOn(dns, 'lookup').mockImplementation(toLoopback as typeof dns.lookup);
  onTestFinished(() => lookup.mockRestore());
  await expect(openTunnel({ host: 'a.test', port }, {}, NEVER)).rejects.toThrow("the runner's own machine");
  const socket = await openTunnel({ host: '127.0.0.1', port }, {}, NEVER);
  expect(socket.remotePort).toBe(port);
  socket.destroy();
});

test.each([
  ['a.test', true, 'secure'],
  ['a.test', false, 'plain'],
  ['git.inside.test', true, undefined],
  ['outinside.test', true, 'secure'],
  ['localhost', true, undefined],
])("%s (a tunnel: %s) is reached through the runner's proxy %s", (host, isTunnel, expected) => {
  const proxies = { httpProxy: 'http://plain', httpsProxy: 'http://secure', noProxy: 'x, .inside.test:443' };
  expect(proxyFor({ host, port: 443 }, isTunnel, proxies)?.hostname).toBe(expected);
});
