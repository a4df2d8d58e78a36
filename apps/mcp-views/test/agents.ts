import { startSimulator } from '@quarterdeck/coder-simulator';
import { expect, onTestFinished, test } from 'vitest';
import { openView, startServer } from './host.js';

const DIFF = 'diff --git a/a.ts b/a.ts\n--- a/a.ts\n+++ b/a.ts\n@@ -1 +1 @@\n-old\n+new\n';

export function agentsView() {
  test('says who needs attention and why, answers, restarts, deletes after a dry run, and outlasts an outage', async () => {
    const coder = await startSimulator();
    onTestFinished(coder.close);
    coder.seedAgent({ name: 'at-work', state: 'busy' });
    coder.seedAgent({ name: 'upgrade-node', state: 'failed', minutesAgo: 50 });
    coder.seedAgent({
      name: 'retry-webhooks',
      answer: 'Done. ![chart](http://127.0.0.1:9/chart.png) <img src="http://127.0.0.1:9/x">',
      changes: { branch: 'retry', diff: DIFF, pullRequest: 42, changesRequested: true },
    });
    const server = await startServer('coder-fleet-mcp', {
      env: { CODER_URL: coder.url, CODER_SESSION_TOKEN: coder.token },
      transport: 'http',
    });
    const { page, view, host, text, textsOf, follow, press, confirm, overflow, shoot } = await openView(
      server,
      'list_agents',
      { needs_attention: true },
    );
    await expect.poll(textsOf('.agent-row .badge')).toEqual(['failed', 'changes requested']);
    await shoot('agents');
    await follow('Pull request');
    await expect.poll(() => host.links).toEqual([expect.stringMatching(/pull\/42$/)]);

    await page.setViewportSize({ width: 360, height: 760 });
    await follow('retry-webhooks');
    await expect.poll(textsOf('.prose')).toContainEqual(expect.stringContaining('Image: chart <img src='));
    await view.getByLabel('Message to retry-webhooks').fill('Keep the old limit.');
    await page.keyboard.press('Enter');
    await expect
      .poll(async () => (await server.call('get_agent_logs', { agent_name: 'retry-webhooks' })).text)
      .toContain('Keep the old limit.');
    await expect.poll(() => view.getByLabel('Message to retry-webhooks').inputValue()).toBe('');
    expect(await overflow()).toBe(0);
    await shoot('agent-narrow');
    // This tool has no dry run.
    await press('Restart');
    await confirm('Yes, restart');
    await expect.poll(() => host.told.at(-1)).toContain('restart_agent {"agent_name":"retry-webhooks"}: ok');

    await follow('Back to agents');
    await follow('upgrade-node');
    await expect.poll(text).toContain('terraform apply: exit status 1');
    await press('Delete');
    await expect.poll(() => view.getByRole('dialog').innerText()).toContain('This cannot be undone.');
    expect(host.told.join()).not.toContain('delete_agent');
    await confirm('Yes, delete');
    await expect.poll(() => host.told.at(-1)).toMatch(/send_agent_input[^]*delete_agent/);
    await view.getByRole('list', { name: 'Agents' }).or(view.getByText('No agent matches')).waitFor();
    await expect.poll(textsOf('.row-link')).not.toContain('upgrade-node');
    const lists = host.calls.filter(({ name }) => name === 'list_agents');
    expect(lists.map((call) => call.arguments.needs_attention)).toEqual(lists.map(() => true));

    await coder.close();
    await press('Refresh');
    await expect.poll(text).toMatch(/Out of date[^]*Coder/);
    await shoot('agents-stale');
  });
}
