AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Routines, a scheduler that wakes AI agents

Parameters:
  RetentionDays:
    Type: Number
    Default: 92
    MinValue: 1
    MaxValue: 3650
    Description: How many days runs are kept.

Globals:
  Function:
    Runtime: python3.13
    Architectures: [arm64]
    CodeUri: .
    Environment:
      Variables:
        ROUTINES_TABLE: !Ref Table
        # By name, since a reference would make the API, its function and the fire function a cycle.
        ROUTINES_FIRE_FUNCTION: !Sub ${AWS::StackName}-fire
        ROUTINES_RETENTION_DAYS: !Ref RetentionDays

Resources:
  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
        - {AttributeName: ds, AttributeType: "N"}
        - {AttributeName: da, AttributeType: "N"}
        - {AttributeName: l0, AttributeType: S}
        - {AttributeName: l1, AttributeType: S}
        - {AttributeName: l2, AttributeType: S}
      KeySchema:
        - {AttributeName: pk, KeyType: HASH}
        - {AttributeName: sk, KeyType: RANGE}
      GlobalSecondaryIndexes:
        - IndexName: due
          KeySchema: [{AttributeName: ds, KeyType: HASH}, {AttributeName: da, KeyType: RANGE}]
          Projection: {ProjectionType: KEYS_ONLY}
        - IndexName: list0
          KeySchema: [{AttributeName: l0, KeyType: HASH}, {AttributeName: pk, KeyType: RANGE}]
          Projection: {ProjectionType: KEYS_ONLY}
        - IndexName: list1
          KeySchema: [{AttributeName: l1, KeyType: HASH}, {AttributeName: pk, KeyType: RANGE}]
          Projection: {ProjectionType: KEYS_ONLY}
        - IndexName: list2
          KeySchema: [{AttributeName: l2, KeyType: HASH}, {AttributeName: pk, KeyType: RANGE}]
          Projection: {ProjectionType: KEYS_ONLY}
      TimeToLiveSpecification: {AttributeName: x, Enabled: true}

  AdminToken:
    Type: AWS::SecretsManager::Secret
    Properties:
      GenerateSecretString: {PasswordLength: 48, ExcludePunctuation: true}

  SealingKey:
    Type: AWS::SecretsManager::Secret
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      GenerateSecretString: {PasswordLength: 48, ExcludePunctuation: true}

  HttpApi:
    Type: AWS::Serverless::HttpApi

  ApiFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-api
      Handler: functions.api.handler.handler
      MemorySize: 1024
      Timeout: 29
      Environment:
        Variables:
          ROUTINES_TOKEN_SECRET: !Ref AdminToken
          ROUTINES_SEALING_KEY_SECRET: !Ref SealingKey
      Policies:
        - DynamoDBCrudPolicy: {TableName: !Ref Table}
        - LambdaInvokePolicy: {FunctionName: !Sub "${AWS::StackName}-fire"}
        - AWSSecretsManagerGetSecretValuePolicy: {SecretArn: !Ref AdminToken}
        - AWSSecretsManagerGetSecretValuePolicy: {SecretArn: !Ref SealingKey}
      Events:
        Routes:
          Type: HttpApi
          Properties: {ApiId: !Ref HttpApi}

  TickerFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-ticker
      Handler: functions.ticker.handler.handler
      MemorySize: 256
      Timeout: 150
      EventInvokeConfig: {MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60}
      Policies:
        - DynamoDBCrudPolicy: {TableName: !Ref Table}
        - LambdaInvokePolicy: {FunctionName: !Sub "${AWS::StackName}-fire"}
      Events:
        EachMinute:
          Type: Schedule
          Properties: {Schedule: rate(1 minute)}

  FireFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-fire
      Handler: functions.fire.handler.handler
      MemorySize: 1024
      Timeout: 900
      RecursiveLoop: Allow
      EventInvokeConfig: {MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60}
      Environment:
        Variables:
          ROUTINES_PUBLIC_URL: !Sub https://${HttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}
          ROUTINES_SEALING_KEY_SECRET: !Ref SealingKey
      Policies:
        - DynamoDBCrudPolicy: {TableName: !Ref Table}
        - LambdaInvokePolicy: {FunctionName: !Sub "${AWS::StackName}-fire"}
        - AWSSecretsManagerGetSecretValuePolicy: {SecretArn: !Ref SealingKey}

Outputs:
  Url:
    Value: !Sub https://${HttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}
  AdminTokenSecret:
    Value: !Ref AdminToken
