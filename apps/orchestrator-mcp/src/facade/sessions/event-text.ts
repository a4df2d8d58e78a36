import { withCommandMasked } from '@quarterdeck/base';
import type { SessionEvent } from '@quarterdeck/coordinator-protocol';

/** What an event says, whichever of its fields an executor has used. */
export function textOf(event: SessionEvent): string {
  const { content, tool_input, tool_output, result_text, result_data, reason, error, exit_code } = event;
  // Other runners store a command as it was run.
  const input = withCommandMasked(tool_input);
  return [
    content?.map((block) => (typeof block.text === 'string' ? block.text : JSON.stringify(block))).join('\n'),
    // The event that ends a tool call repeats its input.
    tool_output ?? input,
    result_text,
    result_data,
    reason,
    error && `Error: ${error}`,
    exit_code ? `Exit code ${exit_code}` : null,
  ]
    .filter((part) => part !== undefined && part !== null && part !== '')
    .map((part) => (typeof part === 'string' ? part : JSON.stringify(part)))
    .join('\n');
}
