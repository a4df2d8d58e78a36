// Runs in the browser, as the part of an MCP client that shows a view.
import '../src/no-eval.js';
import { AppBridge, PostMessageTransport } from '@modelcontextprotocol/ext-apps/app-bridge';

const page = window as any;

page.show = async ({ html, args, result, capabilities, hostContext }) => {
  const frame = document.querySelector('iframe')!;
  const bridge = new AppBridge(null, { name: 'test-host', version: '1' }, capabilities, { hostContext });
  page.bridge = bridge;
  bridge.oncalltool = (params) => page.callTool(params);
  bridge.onopenlink = async ({ url }) => (await page.note('links', url), {});
  bridge.onupdatemodelcontext = async ({ content }: any) => (await page.note('told', content[0].text), {});
  bridge.onsizechange = ({ height }) => void (frame.style.height = `${height}px`);
  bridge.oninitialized = async () => {
    await bridge.sendToolInput({ arguments: args });
    await (result
      ? bridge.sendToolResult(result)
      : bridge.sendToolCancelled({ reason: 'The user stopped it.' }));
  };
  await bridge.connect(new PostMessageTransport(frame.contentWindow!, frame.contentWindow!));
  frame.srcdoc = html;
};
