import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import tls from 'node:tls';
import { startSimulator } from '@quarterdeck/coder-simulator';
import { openServer } from '@quarterdeck/contract-suite';
import { temporaryFolder } from '@quarterdeck/testing';
import { expect, onTestFinished, test } from 'vitest';
import { server } from '../src/server.js';

async function listen(listener) {
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void listener.close());
  return listener.address().port;
}

function relay(socket, port) {
  const target = net.connect(port, '127.0.0.1');
  socket
    .on('error', () => target.destroy())
    .pipe(target.on('error', () => socket.destroy()))
    .pipe(socket);
}

test('reaches a Coder with a private certificate through a proxy', async () => {
  const coder = await startSimulator();
  onTestFinished(coder.close);
  coder.seedAgent({ name: 'fix' });
  const folder = temporaryFolder();
  const request =
    'req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=coder.invalid -addext subjectAltName=DNS:coder.invalid';
  execFileSync('openssl', request.split(' '), { cwd: folder, stdio: 'ignore' });
  const [key, cert] = ['key', 'cert'].map((name) => fs.readFileSync(`${folder}/${name}.pem`));
  const tlsPort = await listen(
    tls.createServer({ key, cert }, (socket) => relay(socket, new URL(coder.url).port)),
  );
  const proxyPort = await listen(
    http.createServer().on('connect', (_, socket) => {
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      relay(socket, tlsPort);
    }),
  );

  const callWith = async (env, ...request) => {
    const { call, close } = openServer(server, {
      CODER_URL: 'https://coder.invalid',
      CODER_SESSION_TOKEN: coder.token,
      HTTPS_PROXY: `http://127.0.0.1:${proxyPort}`,
      ...env,
    });
    return call(...request).finally(close);
  };
  const trust = { QUARTERDECK_CA_FILE: `${folder}/cert.pem` };
  expect((await callWith({}, 'list_agents')).error.hint).toContain('QUARTERDECK_CA_FILE');
  expect((await callWith(trust, 'list_agents')).data.total_count).toBe(1);
  // This one comes over a WebSocket.
  expect((await callWith(trust, 'get_agent_changes', { agent_name: 'fix' })).data.has_uncommitted).toBe(
    false,
  );
});
