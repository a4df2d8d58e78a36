import { missingScope, type Principal, scopeNameOf } from '@quarterdeck/auth';
import { isRecord } from '@quarterdeck/base';
import type { Runtime } from '../server/runtime.js';

/**
 * Throws if the request needs a scope that the caller lacks. An OAuth client must hear that as HTTP 403,
 * on which it asks its provider for more, and not as a tool's error.
 */
export async function demandScope<Services>(
  runtime: Runtime<Services>,
  principal: Principal,
  method: unknown,
  params: unknown,
): Promise<void> {
  const { name, arguments: given } = method === 'tools/call' && isRecord(params) ? params : {};
  const tool = runtime.definition.tools.find((each) => each.name === name);
  const refusal = tool
    ? runtime.catalogue.refusalOf(tool, principal)
    : missingScope(principal, `${scopeNameOf(runtime.definition.name)}:read`);
  if (refusal?.reason !== 'missing_scope') return;
  // The runtime refuses it too, and so the attempt is audited and counted like any other.
  if (tool) await runtime.call(tool.name, given, { principal });
  throw refusal;
}
