import { expect, it } from 'vitest';
import { startCli } from '../../test/sample-server.js';

it('logs that it serves without the settings file, whose token would be refused', async () => {
  const { output, stop } = startCli(['--http', '--port', '0', '--dotenv', '~/absent.env']);
  await expect.poll(() => output.stderr).toContain('listening');
  expect((await stop()).stderr).toMatch(/"warn".*absent\.env cannot be read.*MCP_AUTH_TOKEN/);
});
