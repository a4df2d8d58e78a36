import { type CoordinatorClient, coordinatorFrom } from '@quarterdeck/coordinator-client';
import { type Redactor, type ServiceContext, toolsFor } from '@quarterdeck/mcp-core';
import { Turns } from './sessions/turns.js';

export interface Services {
  coordinator: CoordinatorClient;
  turns: Turns;
  redactor: Redactor;
}

export const defineTool = toolsFor<Services>();

export function createServices(context: ServiceContext): Services {
  const coordinator = coordinatorFrom(context);
  return { coordinator, turns: new Turns(coordinator), redactor: context.redactor };
}
