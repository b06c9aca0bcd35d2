#pragma once

#include <string>

#include "base/error.h"
#include "sql/sqlite.h"

namespace settle::sqlite {

/// One statement that a user wrote.
struct UserStatement {
  Statement statement;
  std::string text;  ///< Without its semicolon, ready to stand inside another statement.
};

/// Compiles the one statement in `sql`, which `what` names in errors. A mistake in it is an Error with
/// its line and the nearest valid name; trouble with the database itself stays a Failure.
UserStatement prepare_user_sql(Database& database, const Setting& sql, std::string_view what);

}  // namespace settle::sqlite
