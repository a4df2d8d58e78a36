import { openServer } from '@quarterdeck/contract-suite';
import { onTestFinished } from 'vitest';
import { server } from '../src/server.js';
import { startCoordinator } from './coordinator.js';

/** The server in process, on a coordinator of its own, for one test. */
export async function openFacade(env = {}) {
  const coordinator = await startCoordinator();
  const facade = await openServer(server, { AGENT_ORCHESTRATOR_API_URL: coordinator.url, ...env });
  onTestFinished(async () => {
    await facade.close();
    await coordinator.close();
  });
  const call = (tool, args = {}, headers = {}, progress = undefined) =>
    facade.call(tool, args, { headers, progress });
  return {
    coordinator,
    call,
    attention: async () => (await facade.attention()).items,
    start: (args = {}, headers = {}) => call('start_agent_session', { prompt: 'Work', ...args }, headers),
    resume: (session_id, args = {}, headers = {}) =>
      call('resume_agent_session', { session_id, prompt: 'More', ...args }, headers),
    queue: async (headers = {}) =>
      (await call('start_agent_session', { prompt: 'Work', mode: 'async_poll' }, headers)).data.session_id,
    status: async (session_id) => (await call('get_agent_session_status', { session_id })).data,
    result: (session_id, args = {}) => call('get_agent_session_result', { session_id, ...args }),
  };
}
