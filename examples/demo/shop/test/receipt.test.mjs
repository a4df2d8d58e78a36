import assert from 'node:assert/strict';
import { test } from 'node:test';
import { receiptFor } from '../src/receipt.mjs';

test('a receipt names the customer and the price', () => {
  const [greeting, total] = receiptFor({ id: 7, account: { name: 'Customer One' }, cents: 2499 });
  assert.equal(greeting, 'Hello Customer One,');
  assert.equal(total, 'your order 7 comes to $24.99.');
});
