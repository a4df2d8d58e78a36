import { describeRealAgent } from './real-agent-suite.js';

describeRealAgent({
  name: 'claude',
  key: 'ANTHROPIC_API_KEY',
  model: { offered: 'haiku', requested: /haiku/ },
  reportsCost: true,
  asks: ['and waits'],
  repairs: true,
});
