import { startSimulator } from '@quarterdeck/coder-simulator';
import { describeContract } from '@quarterdeck/contract-suite';
import { lifeOfAnAgent } from './scenario.js';

describeContract({
  bin: 'coder-fleet-mcp',
  stalledEnv: (address) => ({ CODER_URL: `http://${address}`, CODER_SESSION_TOKEN: 'unused-token' }),
  async backend() {
    const { url, token, close } = await startSimulator({ buildMs: 10, answerMs: 10 });
    return {
      env: { CODER_URL: url, CODER_SESSION_TOKEN: token },
      secrets: [token],
      scenario: lifeOfAnAgent,
      close,
    };
  },
});
