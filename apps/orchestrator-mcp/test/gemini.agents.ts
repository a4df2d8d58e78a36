import { describeRealAgent } from './real-agent-suite.js';

describeRealAgent({
  name: 'gemini',
  key: 'GEMINI_API_KEY',
  model: { offered: 'gemini-2.5-pro', requested: /^gemini-2.5-pro$/ },
  reportsCost: false,
  asks: [],
});
