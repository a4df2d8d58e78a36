import { acceptToken, NO_AUTHENTICATION } from '@quarterdeck/auth';
import { createContext, Settings } from '@quarterdeck/base';
import { openServer } from '@quarterdeck/contract-suite';
import { COORDINATOR_SERVER_SETTINGS, startCoordinator } from '@quarterdeck/coordinator';
import { API_LEVEL, newId } from '@quarterdeck/coordinator-protocol';
import { withCommonSettings } from '@quarterdeck/mcp-core';
import { cleanEnvironment, serveHandlers } from '@quarterdeck/testing';
import { http } from 'msw';
import { expect, onTestFinished } from 'vitest';
import { server } from '../src/server.js';

export const answer = (result_text) => ({ result: { result_text } });

/** Our real coordinator, in this process, with what a test needs to play its runner. */
export async function startOwnCoordinator(env = {}, token = undefined) {
  const settings = new Settings({
    program: 'test',
    specs: withCommonSettings(COORDINATOR_SERVER_SETTINGS),
    env: cleanEnvironment(env),
  });
  const listen = (port) =>
    startCoordinator(createContext(settings, { write: () => true }), {
      host: '127.0.0.1',
      port,
      authenticate: token ? acceptToken(token) : NO_AUTHENTICATION,
    });
  let coordinator = await listen(0);
  const { url } = coordinator;

  const send = async (route, body = undefined) => {
    const response = await fetch(url + route, {
      headers: { connection: 'close', ...(token && { authorization: `Bearer ${token}` }) },
      ...(body && { method: 'POST', body: JSON.stringify(body) }),
    });
    expect(response.status, route).toBeLessThan(300);
    return response.json();
  };
  const { runner_id } = await send('/runner/register', {
    hostname: 'host',
    project_dir: '/srv/project',
    executor_profile: 'default',
    executor: { type: 'autonomous' },
    instance_id: 'one',
    api_level: API_LEVEL,
  });
  const poll = () => send(`/runner/runs?runner_id=${runner_id}`);
  const report = ({ run_id }, verb, fields = {}) =>
    send(`/runner/runs/${run_id}/${verb}`, { runner_id, ...fields });
  const note = ({ session_id, run_id }, event) =>
    send(`/sessions/${session_id}/events`, {
      session_id,
      run_id,
      timestamp: new Date().toISOString(),
      ...event,
    });
  const reportJob = ({ job_id }, fields) => send(`/runner/jobs/${job_id}`, { runner_id, ...fields });
  const beginJob = async () => {
    const { job } = await poll();
    await reportJob(job, { status: 'running' });
    return job;
  };
  return {
    url,
    reportJob,
    beginJob,
    /** Does the next job and gives it. `outcome` is the last report, or makes that from the job's request. */
    async doJob(outcome) {
      const job = await beginJob();
      const fields = typeof outcome === 'function' ? outcome(job.request) : outcome;
      await reportJob(job, { status: fields.error ? 'failed' : 'completed', ...fields });
      return job;
    },
    send,
    poll,
    report,
    note,
    say: (run, text) =>
      note(run, { event_type: 'message', role: 'assistant', content: [{ type: 'text', text }] }),
    async begin() {
      const { run } = await poll();
      await report(run, 'started');
      return run;
    },
    /** Gives the request's id. */
    async ask(run, summary, fields = {}) {
      const request_id = newId('req');
      await report(run, 'requests', {
        request_id,
        kind: 'permission',
        summary,
        subject: summary.slice(0, 200),
        ...fields,
      });
      return request_id;
    },
    requestOf: async (id) => (await send(`/requests/${id}`)).request,
    close: () => coordinator.close(),
    /** After `close`, on the same port and database. */
    reopen: async () => void (coordinator = await listen(Number(new URL(url).port))),
  };
}

/** The facade on that coordinator for one test, through a relay that notes its requests. */
export async function openOwn(env = {}, services = {}, facadeEnv = {}) {
  const coordinator = await startOwnCoordinator(env);
  const forward = async (request) => {
    const { pathname, search } = new URL(request.url);
    const authorization = request.headers.get('authorization');
    return fetch(coordinator.url + pathname + search, {
      method: request.method,
      headers: authorization ? { authorization } : {},
      body: (await request.text()) || undefined,
    });
  };
  const relay = await serveHandlers(http.all('*', ({ request }) => forward(request)));
  const createServices = async (context) => ({ ...(await server.createServices(context)), ...services });
  const facade = openServer(
    { ...server, createServices },
    { AGENT_ORCHESTRATOR_API_URL: relay.url, ...facadeEnv },
  );
  onTestFinished(async () => {
    await facade.close();
    await relay.close();
    await coordinator.close();
  });

  const call = (tool, args = {}, options = {}) => facade.call(tool, args, options);
  const start = (args = {}, options = {}) =>
    call('start_agent_session', { prompt: 'Work', ...args }, options);
  return {
    ...coordinator,
    relay,
    forward,
    call,
    attention: async (principal = undefined) => (await facade.attention(principal)).items,
    start,
    queue: async (args = {}, options = {}) =>
      (await start({ mode: 'async_poll', ...args }, options)).data.session_id,
  };
}
