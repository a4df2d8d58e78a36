import { describeContract } from '@quarterdeck/contract-suite';
import { expect } from 'vitest';
import { answer, startOwnCoordinator } from './own-coordinator.js';
import { changesOf, checkOf, discarded, mergedRow, PUBLISHED, worktreeOf } from './worktree-results.js';

const TOKEN = 'coordinator-token-0123456789';

describeContract({
  bin: 'orchestrator-mcp',
  stalledEnv: (address) => ({ AGENT_ORCHESTRATOR_API_URL: `http://${address}` }),
  async backend() {
    const { url, close, begin, ask, report, doJob } = await startOwnCoordinator({}, TOKEN);
    const complete = (run) =>
      report(run, 'completed', {
        ...answer(`Did: ${run.parameters.prompt}`),
        worktree: worktreeOf(run.session_id),
      });
    return {
      env: { AGENT_ORCHESTRATOR_API_URL: url, AGENT_ORCHESTRATOR_TOKEN: TOKEN },
      secrets: [TOKEN],
      close,
      async scenario(call) {
        expect((await call('list_agent_blueprints')).data.total_count).toBeGreaterThan(0);
        const [{ data }] = await Promise.all([
          call('start_agent_session', {
            agent_name: 'general',
            prompt: TOKEN,
            title: 'Review',
            worktree: true,
          }),
          begin().then(complete),
        ]);
        expect(data.result_text).toBe('Did: [redacted]');
        const { session_id } = data;
        const resumed = call('resume_agent_session', {
          session_id,
          parameters: { prompt: 'more' },
          ask: true,
        });
        const run = await begin();
        const request_id = await ask(run, `echo ${TOKEN}`);
        expect((await resumed).data.requests).toMatchObject([{ request_id, summary: 'echo [redacted]' }]);
        expect((await call('answer_agent_request', { request_id, allow: true })).data.status).toBe('allowed');
        await complete(run);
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
        const withJob = async (tool, args, result) =>
          (await Promise.all([call(tool, args), doJob({ result })]))[0].data;
        const session_ids = [session_id];
        const check = checkOf({ output: TOKEN });
        expect(
          (await withJob('get_agent_session_changes', { session_id }, changesOf(`+${TOKEN}\n`, { check })))
            .diff,
        ).toBe('+[redacted]\n');
        expect(await withJob('publish_agent_session', { session_id }, PUBLISHED)).toMatchObject({
          pull_request: 'opened',
        });
        expect(
          (
            await withJob(
              'merge_agent_sessions',
              { session_ids },
              { results: [mergedRow(session_id, { check })] },
            )
          ).results,
        ).toMatchObject([{ checked: true }]);
        expect(
          (await withJob('discard_agent_sessions', { session_ids }, discarded(session_id))).results,
        ).toMatchObject([{ removed: true }]);
        expect((await call('delete_all_agent_sessions', { confirm: true })).data.deleted_count).toBe(1);
        expect((await call('get_agent_session_result', { session_id })).error.code).toBe('not_found');
      },
    };
  },
});
