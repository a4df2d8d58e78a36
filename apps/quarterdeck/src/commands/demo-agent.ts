import type { Command } from 'commander';
import type { Context } from '../context.js';

/** The program that the demo's runner starts as its agent. It is no use to a person, so help leaves it out. */
export function addDemoAgent(program: Command, { terminal, signal }: Context): void {
  program.command('demo-agent', { hidden: true }).action(async () => {
    const { serveScriptedAgent } = await import('../demo/agent/agent.js');
    await serveScriptedAgent(terminal, signal);
  });
}
