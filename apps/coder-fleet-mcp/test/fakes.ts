import { Deadline } from '@quarterdeck/base';
import { vi } from 'vitest';
import { replies } from '../src/replies/index.js';

export const signal = new AbortController().signal;

export const callWithin = (ms = 20_000) => ({
  signal,
  deadline: Deadline.in(ms),
  progress: vi.fn(),
  uninterrupted: (work) => work(signal),
  services: { directory: { readFor: async () => ({}) } },
});

export const workspaceWith = (build = {}, more = {}) => ({
  id: 'w',
  name: 'Fix',
  template_id: 't',
  template_name: 'web',
  latest_build: { status: 'running', transition: 'start', daemons: [], ...build },
  ...more,
});

export const conversationWith = (more = {}) => ({
  kind: 'chat',
  id: 'c',
  activity: { state: 'idle' },
  ownsWorkspace: true,
  runsOnServer: true,
  send: vi.fn(async () => ({ queued: false, warnings: [] })),
  interrupt: vi.fn(async () => ({ wasWorking: false, hasEnded: true, queue: [] })),
  archive: vi.fn(async () => true),
  ...more,
});

export const recordWith = (build = {}, conversation = {}) => ({
  workspace: workspaceWith(build),
  conversation: conversationWith(conversation),
});

/** Runs a tool's handler alone, on stand-ins for its services. */
export const runTool = (tool, input, services) =>
  tool.handler(tool.input.parse(input), { ...callWithin(), services: { replies, ...services } });
