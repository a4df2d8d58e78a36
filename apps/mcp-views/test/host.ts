import path from 'node:path';
import { getToolUiResourceUri, RESOURCE_MIME_TYPE } from '@modelcontextprotocol/ext-apps/app-bridge';
import { connect, type Connection } from '@quarterdeck/contract-suite';
import { launchChromium } from '@quarterdeck/testing';
import { build, stop } from 'esbuild';
import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';

/** The strictest that a client may be: scripts only, and nothing from anywhere. A frame inherits the policy. */
const HOST_PAGE = `<!doctype html>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<body style="margin: 0"><iframe sandbox="allow-scripts" style="display: block; width: 100%; border: 0"></iframe>`;
const EVERYTHING = { serverTools: {}, openLinks: {}, updateModelContext: { text: {} } };

let browser: Browser;
let hostScript: string;

/** Keeps Chromium open for the tests of the calling file. */
export function useHost() {
  beforeAll(async () => {
    const entryPoints = [path.join(import.meta.dirname, 'host-page.ts')];
    const [launched, built] = await Promise.all([
      launchChromium(),
      build({ entryPoints, bundle: true, minify: true, write: false }),
    ]);
    [browser, hostScript] = [launched, built.outputFiles[0].text];
    await stop();
  });
  afterAll(() => browser.close());
}

/** A built server that ends with the running test. */
export async function startServer(...options: Parameters<typeof connect>): Promise<Connection> {
  const server = await connect(...options);
  onTestFinished(server.close);
  return server;
}

/** Calls a tool as a model would, and shows its view, which must request nothing and log no error. */
export async function openView(
  { client, tools }: Connection,
  tool: string,
  args: Record<string, unknown> = {},
  { capabilities = EVERYTHING as object, hostContext = {}, width = 720, isCancelled = false } = {},
) {
  const uri = getToolUiResourceUri(tools.find(({ name }) => name === tool) as any)!;
  const [resource] = (await client.readResource({ uri })).contents as any[];
  expect(resource.mimeType).toBe(RESOURCE_MIME_TYPE);

  const page = await browser.newPage({
    viewport: { width, height: 760 },
    locale: 'en-GB',
    reducedMotion: 'reduce',
  });
  const faults: string[] = [];
  page.on('request', (request) => faults.push(request.url()));
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => message.type() === 'error' && faults.push(message.text()));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  const host = {
    calls: [] as { name: string; arguments: any }[],
    links: [] as string[],
    /** What the model was told. */
    told: [] as string[],
    declines: false,
  };
  await page.exposeFunction('note', (list: 'links' | 'told', item: string) => host[list].push(item));
  await page.exposeFunction('callTool', ({ name, arguments: given }) => {
    host.calls.push({ name, arguments: given });
    if (host.declines) throw new Error('The user declined.');
    return client.callTool({ name, arguments: given });
  });
  await page.addInitScript(
    "addEventListener('securitypolicyviolation', (event) => console.error('Blocked', event.blockedURI))",
  );
  await page.setContent(HOST_PAGE);
  await page.addScriptTag({ content: hostScript });
  const result = isCancelled ? undefined : await client.callTool({ name: tool, arguments: args });
  await page.evaluate((shown) => (window as any).show(shown), {
    html: resource.text,
    args,
    result,
    capabilities,
    hostContext,
  });

  // A frameLocator would fetch the frame's attributes, and so the whole view, at every step.
  const [view] = page.mainFrame().childFrames();
  const press = (name: string | RegExp, within: Pick<typeof view, 'getByRole'> = view) =>
    within.getByRole('button', { name, exact: true }).click();
  return {
    page,
    view,
    host,
    press,
    confirm: (name: string) => press(name, view.getByRole('dialog')),
    follow: (name: string | RegExp) => view.getByRole('link', { name }).click(),
    text: () => view.locator('body').innerText(),
    textsOf: (selector: string) => () => view.locator(selector).allInnerTexts(),
    /** The width of what would have to be scrolled sideways. */
    overflow: () =>
      view
        .locator('html')
        .evaluate((root) =>
          Math.max(
            ...[root, ...root.querySelectorAll('.view-body')].map((box) => box.scrollWidth - box.clientWidth),
          ),
        ),
    /** SCREENSHOTS names a folder for pictures. */
    shoot: async (name: string) =>
      process.env.SCREENSHOTS && page.screenshot({ path: `${process.env.SCREENSHOTS}/view-${name}.png` }),
  };
}
