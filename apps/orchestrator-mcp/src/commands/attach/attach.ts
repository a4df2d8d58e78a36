import { LOCAL_USER } from '@quarterdeck/auth';
import { AppError, linkedController } from '@quarterdeck/base';
import type { RequestAnswer } from '@quarterdeck/coordinator-protocol';
import { type CommandContext, type Envelope, ok, Runtime } from '@quarterdeck/mcp-core';
import type { Services } from '../../facade/services.js';
import { answerAgentRequest } from '../../facade/tools/answer-agent-request.js';
import { getAgentSessionEvents } from '../../facade/tools/get-agent-session-events.js';
import { facadeServer } from '../../wiring.js';
import { Display } from './display.js';
import { Follower } from './follower.js';
import { openInput } from './input.js';
import { OpenRequests } from './open-requests.js';

/** As after Ctrl+C in a shell, so that `attach && next-step` does not go on. */
const DETACHED = 130;

export async function attach(sessionId: string, context: CommandContext<Services>): Promise<void> {
  const { terminal, refusalOf, setExitStatus } = context;
  const refusal = refusalOf(getAgentSessionEvents);
  if (refusal) throw refusal;
  const services = await context.services();
  const { redactor, source } = services;
  const { controller, release } = linkedController(context.signal);
  const { signal } = controller;

  // An answer goes through the tool, to be checked and audited like any other.
  const runtime = new Runtime({ ...facadeServer, createServices: () => services }, context.open());
  const send = async (request_id: string, answer: RequestAnswer): Promise<Envelope> =>
    (
      await runtime.call(
        answerAgentRequest.name,
        { request_id, ...answer },
        { principal: LOCAL_USER, signal },
      )
    ).envelope;
  const cannotAnswer = refusalOf(answerAgentRequest);

  const input = openInput(terminal, () => controller.abort());
  const display = new Display(terminal, redactor, (write) => input.abovePrompt(write));
  const requests = new OpenRequests({ display, input, redactor, send: cannotAnswer ? undefined : send });
  const follower = new Follower(sessionId.trim(), { services, display, requests, signal });
  try {
    if (cannotAnswer) display.say(`Requests cannot be answered from here. ${cannotAnswer.message}`, 'yellow');
    const { data, error } = await source.use(async (connect) => ok('', await follower.follow(connect)), {
      signal,
      isRepeatable: false,
    });
    if (error) throw new AppError(error.code, error.message, { hint: error.hint });
    setExitStatus(data!);
  } catch (error) {
    input.close();
    if (!signal.aborted) throw error;
    display.say('Detached. The session goes on.');
    setExitStatus(DETACHED);
  } finally {
    input.close();
    release();
  }
}
