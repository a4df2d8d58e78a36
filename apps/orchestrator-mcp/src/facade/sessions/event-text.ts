import { maskCredentials, maskUrlPasswords, withCommandMasked } from '@quarterdeck/base';
import {
  type JsonObject,
  type SessionEvent,
  withToolPasswordsMasked,
} from '@quarterdeck/coordinator-protocol';

/** A script's stdout is its answer and stays as written, but its stderr is a program's errors. */
export function withScriptErrorsMasked(data: JsonObject | null): JsonObject | null {
  if (typeof data?.stderr !== 'string' || !('return_code' in data)) return data;
  return { ...data, stderr: maskCredentials(data.stderr) };
}

/** What an event says, whichever of its fields an executor has used. Messages and answers stay as written. */
export function textOf(event: SessionEvent): string {
  const { content, tool_input, tool_output, result_text, result_data, reason, error, exit_code } =
    withToolPasswordsMasked(event);
  // Other runners store a command as it was run.
  const input = withCommandMasked(tool_input);
  return [
    content?.map((block) => (typeof block.text === 'string' ? block.text : JSON.stringify(block))).join('\n'),
    // The event that ends a tool call repeats its input.
    tool_output ?? input,
    result_text,
    withScriptErrorsMasked(result_data),
    reason && maskUrlPasswords(reason),
    error && `Error: ${maskCredentials(error)}`,
    exit_code ? `Exit code ${exit_code}` : null,
  ]
    .filter((part) => part !== undefined && part !== null && part !== '')
    .map((part) => (typeof part === 'string' ? part : JSON.stringify(part)))
    .join('\n');
}
