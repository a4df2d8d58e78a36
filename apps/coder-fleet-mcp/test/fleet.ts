import { startSimulator } from '@quarterdeck/coder-simulator';
import { openServer } from '@quarterdeck/contract-suite';
import { onTestFinished } from 'vitest';
import { server } from '../src/server.js';

/** The server in this process, on a simulator of its own. A concurrent test passes its own `onTestFinished`. */
export async function fleetOn(generation, options = {}, env = {}, onFinished = onTestFinished) {
  const coder = await startSimulator({ generation, buildMs: 10, answerMs: 10, ...options });
  const { call, attention, close, logs, runtime } = openServer(server, {
    CODER_URL: coder.url,
    CODER_SESSION_TOKEN: coder.token,
    ...env,
  });
  onFinished(() => close().then(coder.close));
  // The check of a permission is a POST that changes nothing.
  const writes = () =>
    coder.requests.filter(({ method, path }) => method !== 'GET' && !path.endsWith('/authcheck'));
  return { coder, call, attention, logs, writes, runtime };
}
