export type Part = { type: string; text?: string } & Record<string, unknown>;

export interface Entry {
  id: number;
  chat_id: string;
  created_at: string;
  content: Part[];
}

export interface Message extends Entry {
  role: 'user' | 'assistant' | 'tool';
}

export interface ToolCall {
  tool_call_id: string;
  tool_name: string;
}

export const textOf = (entry: Pick<Entry, 'content'>): string =>
  entry.content.map((part) => part.text ?? '').join('\n');
