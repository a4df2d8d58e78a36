import type { Preset } from './preset.js';

export const opencode: Preset = {
  name: 'opencode',
  title: 'opencode',
  command: ['opencode', 'acp'],
  install: 'npm install -g opencode-ai',
  logIn: 'opencode auth login',
  keys: ['ANTHROPIC_API_KEY', 'OPENAI_API_KEY', 'GEMINI_API_KEY', 'OPENROUTER_API_KEY'],
  variables: ['OPENCODE_CONFIG_CONTENT'],
  pattern: /^opencode\b/i,
  usage: { lastRequestOnly: true },
};
