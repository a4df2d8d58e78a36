import { sleep } from '@quarterdeck/base';
import { startSimulator } from '@quarterdeck/coder-simulator';
import {
  launchChromium,
  scriptedAgentCommand,
  serveHandlers,
  startBin,
  startSupervisord,
} from '@quarterdeck/testing';
import { http } from 'msw';
import type { Browser } from 'playwright-core';
import { type Benchmark, type Defer, type Figure, withCleanUp } from '../harness.js';
import { TOKEN } from '../orchestrator/client.js';
import { startServers } from '../orchestrator/servers.js';

export const method = `
One window of Chromium, and then ten, show the same view while a proxy counts the assistant's requests to
the four servers for 20 s. Not counted: the look for merged todos, whose pace no tab affects, and each tab's
reads of the assistant's own database.`;

const VIEWS = ['inbox', 'sessions', 'agents', 'processes', 'todos'];
const SETTLE_MS = 6000;
const COUNT_MS = 20_000;

/** The four servers, behind a proxy that counts what the assistant asks of them. */
async function countedServers(defer: Defer): Promise<{ listed: string; count: () => number }> {
  const daemon = await startSupervisord({
    programs: '[program:web]\ncommand=sleep 600\n[program:mailer]\ncommand=false',
  });
  defer(() => daemon.stop());
  const coder = await startSimulator();
  defer(coder.close);
  coder.seedAgents(20);
  const coordinator = await startServers(defer, { AGENT_COMMAND: scriptedAgentCommand().join(' ') });
  const env = {
    ...daemon.env,
    MCP_AUTH_TOKEN: TOKEN,
    CODER_URL: coder.url,
    CODER_SESSION_TOKEN: coder.token,
    AGENT_ORCHESTRATOR_API_URL: coordinator.url,
  };
  let count = 0;
  const listed = ['todo-mcp', 'supervisord-mcp', 'coder-fleet-mcp', 'orchestrator-mcp'].map(async (name) => {
    const server = startBin(name, ['--http', '--port', '0'], env);
    defer(() => server.stop());
    const url = String((await server.logLine('listening')).url);
    const proxy = await serveHandlers(
      http.get('*', () => new Response(null, { status: 405 })),
      http.post('*', async ({ request }) => {
        const body = await request.text();
        // The service looks for merged todos at a pace of its own, with or without a tab.
        if (!body.includes('merged_since')) count++;
        const reply = await fetch(url, { method: 'POST', headers: request.headers, body });
        return new Response(reply.status === 202 ? null : await reply.text(), reply);
      }),
    );
    defer(proxy.close);
    return `${name}=${proxy.url}/mcp`;
  });
  return { listed: (await Promise.all(listed)).join(), count: () => count };
}

/** Each tab is a window of its own, so all count as visible and none shares the browser's cache. */
function requestsWith(
  tabs: number,
  view: string,
  browser: Browser,
  link: string,
  count: () => number,
): Promise<number> {
  return withCleanUp(async (defer) => {
    for (let opened = 0; opened < tabs; opened++) {
      const page = await browser.newPage();
      defer(() => page.close());
      await page.goto(link);
      await page.locator(`nav a[href="#/${view}"]`).first().click();
    }
    await sleep(SETTLE_MS);
    // The count begins and ends between two rounds of reads.
    for (let before = -1; before !== count(); await sleep(500)) before = count();
    const start = count();
    await sleep(COUNT_MS);
    if (count() === start) throw new Error(`The view ${view} asked for nothing.`);
    return count() - start;
  });
}

const benchmark: Benchmark = async (defer) => {
  const { listed, count } = await countedServers(defer);
  const assistant = startBin('quarterdeck-assistant', ['--port', '0'], {
    MCP_AUTH_TOKEN: TOKEN,
    ASSISTANT_MCP_SERVERS: listed,
  });
  defer(() => assistant.stop());
  await assistant.logLine('listening');
  const browser = await launchChromium();
  defer(() => browser.close());
  const link = /http\S+/.exec(assistant.output.stdout)![0];
  const figures: Figure[] = [];
  for (const view of VIEWS)
    figures.push({
      name: `Requests to the servers from ten tabs on ${view}, against one tab`,
      unit: 'requests',
      baseline: await requestsWith(1, view, browser, link, count),
      value: await requestsWith(10, view, browser, link, count),
      target: 1,
    });
  return figures;
};
export default benchmark;
