// eslint-disable-next-line @typescript-eslint/triple-slash-reference -- importers need these types too
/// <reference path="./xmlrpc.d.ts" />
import { mapStrings } from '@quarterdeck/base';

type Writer = (method: string, params: unknown[]) => string;
let writer: Promise<Writer> | undefined;

async function loadWriter(): Promise<Writer> {
  const [{ default: serializer }, { default: CustomType }] = await Promise.all([
    import('xmlrpc/lib/serializer.js'),
    import('xmlrpc/lib/customtype.js'),
  ]);
  // xmlrpc puts a string with markup into CDATA, which cannot hold "]]>". A custom type is escaped instead.
  const escaped = (text: string): string =>
    Object.assign(new CustomType(text), { tagName: 'string' }) as unknown as string;
  return (method, params) => serializer.serializeMethodCall(method, mapStrings(params, escaped));
}

export async function writeRequest(method: string, params: unknown[]): Promise<string> {
  return (await (writer ??= loadWriter()))(method, params);
}
