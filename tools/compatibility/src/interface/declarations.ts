import ts from 'typescript';
import type { Schema } from './alternatives.js';
import { byName } from './named.js';

export interface Declarations {
  /** Classes, functions and constants, which a program reads and calls. */
  values: Record<string, Schema>;
  /** Interfaces and aliases, with which a program writes its options. */
  types: Record<string, Schema>;
}

const PRIMITIVES: [ts.TypeFlags, string][] = [
  [ts.TypeFlags.StringLike, 'string'],
  [ts.TypeFlags.NumberLike, 'number'],
  [ts.TypeFlags.BooleanLike, 'boolean'],
  [ts.TypeFlags.Null, 'null'],
  [ts.TypeFlags.Undefined, 'undefined'],
];

function schemaOf(checker: ts.TypeChecker, type: ts.Type, open: ts.Type[] = []): Schema {
  if (open.includes(type)) return {};
  const inner = (child: ts.Type): Schema => schemaOf(checker, child, [...open, type]);
  if (type.isUnion()) return { anyOf: type.types.map(inner) };
  if (type.isStringLiteral() || type.isNumberLiteral()) return { const: type.value };
  const primitive = PRIMITIVES.find(([flags]) => type.flags & flags);
  if (primitive) return { type: primitive[1] };
  if (!(type.flags & (ts.TypeFlags.Object | ts.TypeFlags.Intersection))) return {};

  const isPromise = type.getSymbol()?.name === 'Promise';
  if (isPromise || checker.isArrayType(type)) {
    const [item] = checker.getTypeArguments(type as ts.TypeReference);
    return { type: isPromise ? 'promise' : 'array', items: inner(item!) };
  }
  const [signature] = [...type.getConstructSignatures(), ...type.getCallSignatures()];
  if (signature) {
    const places = signature.parameters.map((symbol, place) => ({ name: String(place), symbol }));
    const isRequired = ({ symbol }: { symbol: ts.Symbol }): boolean =>
      !checker.isOptionalParameter(symbol.valueDeclaration as ts.ParameterDeclaration);
    return {
      type: 'function',
      parameters: {
        type: 'object',
        properties: byName(places, ({ symbol }) => inner(checker.getTypeOfSymbol(symbol))),
        required: places.filter(isRequired).map(({ name }) => name),
      },
      returns: inner(signature.getReturnType()),
    };
  }
  const members = type.getProperties().filter(({ name }) => !/^(#|__#)/.test(name));
  const others = type.getStringIndexType();
  return {
    type: 'object',
    properties: byName(members, (member) => inner(checker.getTypeOfSymbol(member))),
    required: members.filter(({ flags }) => !(flags & ts.SymbolFlags.Optional)).map(({ name }) => name),
    additionalProperties: others && inner(others),
  };
}

/**
 * What a `.d.ts` file exports, as schemas. TypeScript's own assignability would not do: it lets an
 * optional property disappear and a method's parameter narrow.
 */
export function readDeclarations(file: string): Declarations {
  const program = ts.createProgram([file], { strict: true, lib: ['lib.es5.d.ts'], types: [] });
  const checker = program.getTypeChecker();
  const source = program.getSourceFile(file);
  const module = source && checker.getSymbolAtLocation(source);
  if (!module) throw new Error(`${file} is missing or exports nothing.`);
  const exported = checker.getExportsOfModule(module).map((symbol) => ({
    name: symbol.name,
    symbol: symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol,
  }));
  const values = exported.filter(({ symbol }) => symbol.flags & ts.SymbolFlags.Value);
  return {
    values: byName(values, ({ symbol }) => schemaOf(checker, checker.getTypeOfSymbol(symbol))),
    types: byName(
      exported.filter((one) => !values.includes(one)),
      ({ symbol }) => schemaOf(checker, checker.getDeclaredTypeOfSymbol(symbol)),
    ),
  };
}
