import { NO_AUTHENTICATION } from '@quarterdeck/auth';
import { createContext, Settings } from '@quarterdeck/base';
import { type Coordinator, COORDINATOR_SERVER_SETTINGS, startCoordinator } from '@quarterdeck/coordinator';
import { type JsonObject, Run, RunAccepted } from '@quarterdeck/coordinator-protocol';
import { cleanEnvironment, temporaryFolder } from '@quarterdeck/testing';
import { onTestFinished } from 'vitest';

export async function coordinatorIn(home = temporaryFolder(), port = 0, extra = {}): Promise<Coordinator> {
  const env = cleanEnvironment({ QUARTERDECK_HOME: home, ...extra });
  const settings = new Settings({ program: 'test', specs: COORDINATOR_SERVER_SETTINGS, env });
  const coordinator = await startCoordinator(createContext(settings, { write: () => undefined }), {
    host: '127.0.0.1',
    port,
    authenticate: NO_AUTHENTICATION,
  });
  onTestFinished(() => coordinator.close());
  return coordinator;
}

export async function ask(
  { url, token }: Coordinator & { token?: string },
  route: string,
  body?: JsonObject,
): Promise<JsonObject> {
  const headers = {
    'content-type': 'application/json',
    connection: 'close',
    ...(token && { authorization: `Bearer ${token}` }),
  };
  const response = await fetch(url + route, {
    method: body ? 'POST' : 'GET',
    headers,
    body: JSON.stringify(body),
  });
  if (!response.ok) throw new Error(await response.text());
  return (await response.json()) as JsonObject;
}

export async function start(
  coordinator: Coordinator,
  prompt: string,
  fields: JsonObject = {},
): Promise<RunAccepted> {
  const origin = fields.session_id
    ? { type: 'resume_session' }
    : { type: 'start_session', agent_name: 'general' };
  return RunAccepted.parse(await ask(coordinator, '/runs', { ...origin, parameters: { prompt }, ...fields }));
}

export const ending = async (coordinator: Coordinator, { run_id }: RunAccepted): Promise<Run> =>
  Run.parse(await ask(coordinator, `/runs/${run_id}?wait=40`));
export const turn = async (coordinator: Coordinator, prompt: string, fields?: JsonObject): Promise<Run> =>
  ending(coordinator, await start(coordinator, prompt, fields));
