find_package(OpenSSL REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)

threescore_folder(LIBRARIES fmt::fmt OpenSSL::Crypto ICU::uc)
