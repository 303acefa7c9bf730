// The rewrite of T-SQL's actions of ALTER TABLE. It comes after that of bracketed names.
#pragma once

namespace threescore {

class TokenEditor;

// ADD a int, b int                    =>  ADD a int, ADD b int
// DROP COLUMN a, b                    =>  DROP COLUMN a, DROP COLUMN b
// ADD CONSTRAINT n DEFAULT 0 FOR a    =>  ALTER a SET DEFAULT 0
// ALTER COLUMN a int NOT NULL         =>  ALTER COLUMN a TYPE int, ALTER a SET NOT NULL
void RewriteAlterTable(TokenEditor& tokens);

}  // namespace threescore
