import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { buffer } from 'node:stream/consumers';
import { isRecord } from '@quarterdeck/base';
import { HttpClient } from '@quarterdeck/http';

const UUID = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/gi;
const TIME = /^\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)$/;
/** Coder's own vocabulary. Every other text may be the user's. */
const ENUMS =
  /^(status|state|lifecycle_state|transition|health|type|role|kind|error_code|log_level|level|transport|pull_request_state)$/;
/** Maps whose keys are the user's too. */
const MAPS = /^(environment_variables|labels|tags|args|result|metadata)$/;

/** Keeps shapes, states, times and which ids are equal, and nothing that a person or a template wrote. */
function createRedactor() {
  const ids = new Map();
  const renumber = (text) =>
    text.replace(UUID, (id) => {
      if (/^[0-]+$/.test(id)) return id;
      if (!ids.has(id)) ids.set(id, `00000000-0000-4000-8000-${String(ids.size + 1).padStart(12, '0')}`);
      return ids.get(id);
    });
  const body = (value, key = '') => {
    if (Array.isArray(value)) return value.map((item) => body(item, key));
    if (isRecord(value))
      return MAPS.test(key)
        ? {}
        : Object.fromEntries(Object.entries(value).map(([name, item]) => [renumber(name), body(item, name)]));
    if (typeof value !== 'string' || TIME.test(value) || (ENUMS.test(key) && /^[\w-]{1,30}$/.test(value)))
      return value;
    return value.replace(UUID, '') === '' ? renumber(value) : 'redacted';
  };
  const path = (text) =>
    renumber(text).replace(/\/@[^/]+\/[^/]+\/apps\/[^/]+/, '/@owner/workspace.agent/apps/app');
  return { body, path };
}

/** A proxy on loopback that appends each of Coder's answers, redacted, to a file of JSON lines. */
export async function startRecorder({ url, network, file }) {
  const coder = new HttpClient({
    name: 'Coder',
    baseUrl: url,
    network,
    timeoutMs: 60_000,
    unavailableHint: 'Check CODER_URL.',
    retry: { attempts: 1, initialDelayMs: 0 },
  });
  const redact = createRedactor();
  const relay = async (request, response) => {
    const { method, url: path, headers } = request;
    const sent = (await buffer(request)).toString() || undefined;
    const answer = await coder.request({
      method,
      path,
      body: sent,
      headers: {
        'coder-session-token': headers['coder-session-token'],
        'content-type': headers['content-type'],
      },
    });
    const line = {
      method,
      path: redact.path(path),
      status: answer.status,
      version: answer.header('x-coder-build-version'),
      body: redact.body(answer.json()),
    };
    fs.appendFileSync(file, `${JSON.stringify(line)}\n`);
    for (const name of ['content-type', 'location', 'retry-after'])
      if (answer.header(name)) response.setHeader(name, answer.header(name));
    response.writeHead(answer.status).end(answer.body);
  };
  const server = http.createServer((request, response) =>
    relay(request, response).catch(() => response.destroy()),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    close: () => coder.close().then(() => void server.close()),
  };
}
