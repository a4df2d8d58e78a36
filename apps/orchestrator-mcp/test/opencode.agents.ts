import { describeRealAgent } from './real-agent-suite.js';

describeRealAgent({
  name: 'opencode',
  key: 'ANTHROPIC_API_KEY',
  model: { offered: 'anthropic/claude-haiku-4-5', requested: /^claude-haiku-4-5$/ },
  reportsCost: true,
  asks: [],
  countsLastRequestOnly: true,
});
