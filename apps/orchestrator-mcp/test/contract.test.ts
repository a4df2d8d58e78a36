import { describeContract } from '@quarterdeck/contract-suite';
import { expect } from 'vitest';
import { startCoordinator } from './coordinator.js';

const TOKEN = 'coordinator-token-0123456789';

describeContract({
  bin: 'orchestrator-mcp',
  stalledEnv: (address) => ({ AGENT_ORCHESTRATOR_API_URL: `http://${address}` }),
  async backend() {
    const coordinator = await startCoordinator();
    coordinator.onRun = (run) => coordinator.complete(run.session_id, `Did: ${run.parameters.prompt}`);
    return {
      env: { AGENT_ORCHESTRATOR_API_URL: coordinator.url, AGENT_ORCHESTRATOR_TOKEN: TOKEN },
      secrets: [TOKEN],
      close: coordinator.close,
      async scenario(call) {
        expect((await call('list_agent_blueprints')).data.total_count).toBe(3);
        const { data } = await call('start_agent_session', { agent_name: 'reviewer', prompt: TOKEN });
        expect(data.result_text).toBe('Did: [redacted]');
        const { session_id } = data;
        await call('resume_agent_session', {
          session_id,
          parameters: { prompt: 'more' },
          mode: 'async_poll',
        });
        expect((await call('get_agent_session_status', { session_id })).data.status).toBe('finished');
        expect((await call('get_agent_session_result', { session_id })).data.result_text).toBe('Did: more');
        expect(
          (await call('wait_for_agent_sessions', { session_ids: [session_id] })).data.ended,
        ).toMatchObject([{ result_text: 'Did: more' }]);
        expect((await call('get_agent_session_events', { session_id })).data.events[1].text).toBe(
          'Did: [redacted]',
        );
        expect((await call('stop_agent_session', { session_id })).message).toContain('Nothing to stop');
        expect((await call('list_agent_sessions')).data.sessions).toMatchObject([{ session_id }]);
        expect((await call('delete_all_agent_sessions', { confirm: true })).data.deleted_count).toBe(1);
        expect((await call('get_agent_session_result', { session_id })).error.code).toBe('not_found');
      },
    };
  },
});
